import java.util.Map;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/** Iceberg's own REST catalog on one address; its ready-made server listens on every interface. */
public final class RestCatalog {
  private RestCatalog() {}

  /** Takes the host, the port and the warehouse's location. */
  public static void main(String[] arguments) throws Exception {
    JdbcCatalog tables = new JdbcCatalog();
    tables.initialize(
        "lake",
        Map.of(
            "uri", "jdbc:sqlite:catalog.sqlite",
            // SQLite has one writer, and a second connection would only be told that it is busy.
            "clients", "1",
            "jdbc.schema-version", "V1",
            "warehouse", arguments[2],
            "io-impl", "org.apache.iceberg.aws.s3.S3FileIO",
            "s3.endpoint", System.getenv("AWS_ENDPOINT_URL"),
            "s3.path-style-access", "true",
            "http-client.type", "apache"));

    ServletContextHandler routes = new ServletContextHandler();
    routes.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(tables))), "/*");
    // Not `new Server(address)`, which asks DNS for the address's name and waits 10 s where there is none.
    Server server = new Server();
    ServerConnector connector = new ServerConnector(server);
    connector.setHost(arguments[0]);
    connector.setPort(Integer.parseInt(arguments[1]));
    server.addConnector(connector);
    server.setHandler(routes);
    server.start();
    server.join();
  }
}
