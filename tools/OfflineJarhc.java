import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.jarhc.app.Application;
import org.jarhc.app.CollectionManagerImpl;
import org.jarhc.app.CommandLineParser;
import org.jarhc.artifacts.Artifact;
import org.jarhc.artifacts.ArtifactVersion;
import org.jarhc.artifacts.Repository;
import org.jarhc.pom.Dependency;
import org.slf4j.LoggerFactory;

/** JarHC's command line without its look-up of every jar on the network, which would dominate its time. */
public final class OfflineJarhc implements Repository {
    public static void main(String[] args) throws Exception {
        Properties none = new Properties();
        var parser = new CommandLineParser(System.out, System.err, none, new CollectionManagerImpl(none));
        var application = new Application(LoggerFactory.getLogger(Application.class));
        application.setRepository(new OfflineJarhc());
        System.exit(application.run(parser.parse(args)));
    }

    @Override
    public List<Artifact> findArtifacts(String checksum) {
        return List.of();
    }

    @Override
    public Optional<InputStream> downloadArtifact(Artifact artifact) {
        return Optional.empty();
    }

    @Override
    public List<ArtifactVersion> getVersions(String group, String artifact) {
        return List.of();
    }

    @Override
    public List<Dependency> getDependencies(Artifact artifact) {
        return List.of();
    }
}
