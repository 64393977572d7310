import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.maven.repository.internal.MavenRepositorySystemUtils;
import org.eclipse.aether.DefaultRepositorySystemSession;
import org.eclipse.aether.RepositorySystem;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.artifact.DefaultArtifact;
import org.eclipse.aether.collection.CollectRequest;
import org.eclipse.aether.collection.DependencyCollectionException;
import org.eclipse.aether.graph.Dependency;
import org.eclipse.aether.repository.LocalRepository;
import org.eclipse.aether.repository.WorkspaceReader;
import org.eclipse.aether.repository.WorkspaceRepository;
import org.eclipse.aether.util.graph.visitor.PreorderNodeListGenerator;
import org.eclipse.aether.util.repository.SimpleArtifactDescriptorPolicy;

/**
 * Prints the jars that some coordinates need at run time, as Maven chooses them. Its arguments are an empty folder and
 * the coordinates. It has no transport: it prints what it needs to read, and the lab answers with a line.
 */
public final class Resolver implements WorkspaceReader {
  private final BufferedReader answers = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
  private final WorkspaceRepository repository = new WorkspaceRepository();

  // Maven 3 ships no other way to make a repository system without its whole container.
  @SuppressWarnings("deprecation")
  public static void main(String[] arguments) throws DependencyCollectionException {
    RepositorySystem system = MavenRepositorySystemUtils.newServiceLocator().getService(RepositorySystem.class);
    DefaultRepositorySystemSession session = MavenRepositorySystemUtils.newSession();
    session.setLocalRepositoryManager(system.newLocalRepositoryManager(session, new LocalRepository(arguments[0])));
    session.setOffline(true).setIgnoreArtifactDescriptorRepositories(true).setWorkspaceReader(new Resolver());
    // By default a POM that cannot be read counts as one without dependencies.
    session.setArtifactDescriptorPolicy(new SimpleArtifactDescriptorPolicy(false, false));
    session.setSystemProperties(System.getProperties());

    CollectRequest request = new CollectRequest().setRootArtifact(new DefaultArtifact("lab:jars:0"));
    for (String coordinate : List.of(arguments).subList(1, arguments.length)) {
      String[] parts = coordinate.split(":");
      Artifact jar = new DefaultArtifact(parts[0], parts[1], parts.length > 3 ? parts[3] : "", "jar", parts[2]);
      request.addDependency(new Dependency(jar, "compile"));
    }
    PreorderNodeListGenerator nodes = new PreorderNodeListGenerator();
    system.collectDependencies(session, request).getRoot().accept(nodes);
    for (Dependency each : nodes.getDependencies(true)) {
      Artifact jar = each.getArtifact();
      if (jar.getExtension().equals("jar") && List.of("compile", "runtime").contains(each.getScope())) {
        System.out.println("jar " + name(jar) + (jar.getClassifier().isEmpty() ? "" : ":" + jar.getClassifier()));
      }
    }
  }

  @Override
  public WorkspaceRepository getRepository() {
    return repository;
  }

  @Override
  public File findArtifact(Artifact pom) {
    return new File(ask("pom " + name(pom)));
  }

  @Override
  public List<String> findVersions(Artifact artifact) {
    boolean isRange = artifact.getVersion().matches("[\\[(].*");
    return isRange ? List.of(ask("versions " + name(artifact)).split(" ")) : List.of();
  }

  private static String name(Artifact artifact) {
    return String.join(":", artifact.getGroupId(), artifact.getArtifactId(), artifact.getVersion());
  }

  private String ask(String question) {
    System.out.println(question);
    try {
      return answers.readLine();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
