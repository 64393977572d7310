package io.lineagelab.connect.s3;

import java.io.ByteArrayInputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.RetriableException;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A bucket in S3, or in a store that speaks its protocol. */
final class S3Store implements ObjectStore {
  private static final int PRECONDITION_FAILED = 412;
  private static final Set<Integer> REFUSALS = Set.of(301, 400, 401, 403, 404, 405, 501);

  private final S3Client client;
  private final String bucket;
  private boolean hasStored;

  S3Store(SinkSettings settings) {
    bucket = settings.bucket;
    S3ClientBuilder builder = S3Client.builder()
        .region(Region.of(settings.region))
        .httpClientBuilder(UrlConnectionHttpClient.builder()
            .connectionTimeout(Duration.ofSeconds(3))
            .socketTimeout(Duration.ofSeconds(20)))
        // Connect retries for us, and meanwhile keeps the task in its consumer group and able to stop.
        .overrideConfiguration(config -> config.retryStrategy(AwsRetryStrategy.doNotRetry()));
    if (!settings.endpoint.isEmpty()) {
      builder.endpointOverride(URI.create(settings.endpoint))
          .forcePathStyle(true)
          // Many S3-compatible stores refuse the trailing checksums that the SDK adds by default.
          .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED);
    }
    if (!settings.accessKeyId.isEmpty()) {
      builder.credentialsProvider(StaticCredentialsProvider.create(
          AwsBasicCredentials.create(settings.accessKeyId, settings.secretAccessKey.value())));
    }
    client = builder.build();
  }

  @Override
  public boolean create(String key, byte[] content, int length, Map<String, String> metadata) {
    RequestBody body = RequestBody.fromContentProvider(
        () -> new ByteArrayInputStream(content, 0, length), length, "application/x-ndjson");
    return call("write", key, () -> {
      try {
        client.putObject(request -> request.bucket(bucket).key(key).metadata(metadata).ifNoneMatch("*"), body);
        hasStored = true;
        return true;
      } catch (S3Exception error) {
        if (error.statusCode() == PRECONDITION_FAILED) {
          return false;
        }
        throw error;
      }
    });
  }

  @Override
  public Optional<String> lastKey(String prefix, String after) {
    return call("list", prefix, () -> client
        .listObjectsV2Paginator(request -> request.bucket(bucket).prefix(prefix).startAfter(after))
        .contents().stream().map(S3Object::key).max(String::compareTo));
  }

  @Override
  public Map<String, String> metadata(String key) {
    return call("read", key, () -> client.headObject(request -> request.bucket(bucket).key(key)).metadata());
  }

  @Override
  public void close() {
    client.close();
  }

  private <T> T call(String verb, String key, Supplier<T> request) {
    try {
      return request.get();
    } catch (SdkException | UncheckedIOException error) {
      String problem = "Cannot " + verb + " s3://" + bucket + "/" + key + ": " + error.getMessage();
      // Once the settings have been seen to work, even a refusal may pass: a store that is starting, a rotated key.
      if (!hasStored && isRefusal(error)) {
        throw new ConnectException(problem + ". Check that the bucket exists in s3.region and that the key may list, "
            + "read and write it, then restart the task. No record was lost.", error);
      }
      throw new RetriableException(problem, error);
    }
  }

  private static boolean isRefusal(RuntimeException error) {
    if (!(error instanceof S3Exception)) {
      return false;
    }
    S3Exception answer = (S3Exception) error;
    boolean timedOut =
        answer.awsErrorDetails() != null && "RequestTimeout".equals(answer.awsErrorDetails().errorCode());
    return REFUSALS.contains(answer.statusCode()) && !timedOut;
  }
}
