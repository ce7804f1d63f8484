package tenon.maven;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.maven.RepositoryUtils;
import org.apache.maven.project.DefaultDependencyResolutionRequest;
import org.apache.maven.project.DependencyResolutionException;
import org.apache.maven.project.MavenProject;
import org.apache.maven.project.ProjectDependenciesResolver;
import org.eclipse.aether.DefaultRepositorySystemSession;
import org.eclipse.aether.RepositorySystemSession;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.graph.DependencyNode;

/** Writes the file of tenon check --origins: for each jar, what brought it and which other versions lost. */
final class Origins {
    /** For each artifact, whatever its version, the dependencies that lead to the copy in use. */
    private final Map<String, List<String>> paths = new HashMap<>();
    /** For each artifact, the tables of the requests for other versions. */
    private final Map<String, StringBuilder> losers = new HashMap<>();

    private Origins() {}

    static String describe(MavenProject project, RepositorySystemSession session, ProjectDependenciesResolver resolver)
            throws DependencyResolutionException {
        // These keep the nodes that lost a conflict, and the versions that dependencyManagement replaced.
        DefaultRepositorySystemSession verbose = new DefaultRepositorySystemSession(session)
                .setConfigProperty("aether.conflictResolver.verbose", true)
                .setConfigProperty("aether.dependencyManager.verbose", true);
        DefaultDependencyResolutionRequest request = new DefaultDependencyResolutionRequest(project, verbose);
        request.setResolutionFilter((node, parents) -> false);
        Origins origins = new Origins();
        origins.visit(resolver.resolve(request).getDependencyGraph(), List.of());

        StringBuilder text = new StringBuilder("version = 1\n");
        for (Artifact artifact : RepositoryUtils.toArtifacts(project.getArtifacts())) {
            text.append("\n[[jar]]\nfile = ").append(quoted(artifact.getFile().getName()));
            text.append("\ncoordinates = ").append(quoted(coordinates(artifact)));
            text.append("\nvia = ").append(array(origins.paths.getOrDefault(key(artifact), List.of())));
            text.append("\n").append(origins.losers.getOrDefault(key(artifact), new StringBuilder()));
        }
        return text.toString();
    }

    private void visit(DependencyNode parent, List<String> path) {
        for (DependencyNode node : parent.getChildren()) {
            Artifact artifact = node.getArtifact();
            DependencyNode winner = (DependencyNode) node.getData().get("conflict.winner");
            Object wanted = node.getData().get("premanaged.version");
            String version = wanted == null ? artifact.getBaseVersion() : wanted.toString();
            boolean isForTests = node.getDependency().getScope().equals("test");
            if (!isForTests && !version.equals((winner == null ? node : winner).getArtifact().getBaseVersion())) {
                losers.computeIfAbsent(key(artifact), key -> new StringBuilder())
                        .append("\n[[jar.lost]]\nversion = " + quoted(version) + "\nvia = " + array(path) + "\n");
            }
            if (winner == null && paths.putIfAbsent(key(artifact), path) == null) {
                List<String> longer = new ArrayList<>(path);
                longer.add(coordinates(artifact));
                visit(node, longer);
            }
        }
    }

    private static String key(Artifact artifact) {
        return artifact.getGroupId() + ":" + artifact.getArtifactId() + ":" + artifact.getClassifier();
    }

    private static String coordinates(Artifact artifact) {
        return artifact.getGroupId() + ":" + artifact.getArtifactId() + ":" + artifact.getBaseVersion();
    }

    private static String array(List<String> items) {
        return items.stream().map(Origins::quoted).collect(Collectors.joining(", ", "[", "]"));
    }

    /** A string as both TOML and an argument file read it. */
    static String quoted(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
    }
}
