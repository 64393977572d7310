package io.lineagelab.connect.lineage;

import io.openlineage.client.OpenLineage;
import io.openlineage.client.OpenLineageClient;
import io.openlineage.client.OpenLineageConfig;
import io.openlineage.client.transports.HttpTransportResponseException;
import io.openlineage.client.transports.NoopTransport;
import io.openlineage.client.transports.Transport;
import io.openlineage.client.transports.TransportFactory;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.Set;
import javax.net.ssl.SSLException;
import org.apache.kafka.common.config.ConfigException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends reports through the official client, which is built on first use and so never holds up a task's start. */
final class OpenLineageDestination implements Destination {
  private static final Logger LOG = LoggerFactory.getLogger(OpenLineageDestination.class);
  private static final Set<Integer> EVENT_REFUSED = Set.of(400, 413, 422);

  private final LineageSettings settings;
  private Events events;
  private Transport transport;
  private OpenLineageClient client;
  private boolean hasSent;

  OpenLineageDestination(LineageSettings settings) {
    this.settings = settings;
  }

  @Override
  public void send(Report report) throws Undelivered {
    try {
      if (client == null) {
        connect();
      }
      OpenLineage.RunEvent event = events.of(report, !hasSent);
      client.emit(event);
      hasSent = true;
      events.currentSchemas(event).forEach(client::emit);
    } catch (HttpTransportResponseException answer) {
      // The body is left out: an error page may echo the request's headers.
      int status = answer.getStatusCode();
      throw new Undelivered("the endpoint answered HTTP " + status, !EVENT_REFUSED.contains(status));
    } catch (ConfigException error) {
      throw new Undelivered(error.getMessage(), true);
    } catch (RuntimeException | LinkageError error) {
      String stage = client == null ? "the transport cannot be built from openlineage.transport.*: " : "";
      throw new Undelivered(stage + describe(error), true);
    }
  }

  /** OpenLineageClient.close would also shut down the executor and the meters that all clients in this JVM share. */
  @Override
  public void close() {
    try {
      if (transport != null) {
        transport.close();
      }
    } catch (Exception error) {
      LOG.debug("The OpenLineage transport did not close: {}", describe(error));
    }
  }

  private void connect() {
    OpenLineageClient.Builder builder = OpenLineageClient.builder();
    if (Boolean.parseBoolean(System.getenv("OPENLINEAGE_DISABLED"))) {
      transport = new NoopTransport();
    } else {
      OpenLineageConfig<?> config = ClientSettings.load(settings.client);
      transport = new TransportFactory(config.getTransportConfig()).build();
      if (config.getFacetsConfig() != null) {
        builder.disableFacets(config.getFacetsConfig().getEffectiveDisabledFacets());
      }
    }
    events = new Events(settings);
    client = builder.transport(transport).build();
  }

  /** The root cause's kind, with its message only where that is known to hold no more than an address. */
  private static String describe(Throwable error) {
    Throwable root = error;
    boolean isNetwork = false;
    for (Throwable cause = error; cause != null && !isNetwork; cause = cause.getCause()) {
      root = cause;
      isNetwork = cause instanceof SocketException || cause instanceof UnknownHostException
          || cause instanceof SSLException;
    }
    boolean isSafe = isNetwork || root instanceof LinkageError;
    return root.getClass().getSimpleName() + (isSafe ? ": " + root.getMessage() : "");
  }
}
