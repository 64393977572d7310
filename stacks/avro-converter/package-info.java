/**
 * Holds only the service manifest that Apicurio's converter lacks. Without one, Connect would have to scan every class
 * of every plugin at each start.
 */
package io.lineagelab.connect.avro;
