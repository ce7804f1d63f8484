package tenon.maven;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import javax.inject.Inject;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.plugin.AbstractMojo;
import org.apache.maven.plugin.MojoExecutionException;
import org.apache.maven.plugin.MojoFailureException;
import org.apache.maven.plugins.annotations.LifecyclePhase;
import org.apache.maven.plugins.annotations.Mojo;
import org.apache.maven.plugins.annotations.Parameter;
import org.apache.maven.plugins.annotations.ResolutionScope;
import org.apache.maven.project.DependencyResolutionException;
import org.apache.maven.project.MavenProject;
import org.apache.maven.project.ProjectDependenciesResolver;

/** Fails the build if the project can hit a linkage error with its run-time dependencies. */
@Mojo(
        name = "check",
        defaultPhase = LifecyclePhase.VERIFY,
        requiresDependencyResolution = ResolutionScope.COMPILE_PLUS_RUNTIME,
        threadSafe = true)
public class CheckMojo extends AbstractMojo {
    private static final String HOW_TO_INSTALL = "To install Tenon:\n"
            + "  1. Install Rust, with rustup.\n"
            + "  2. In a checkout of Tenon, run: cargo install --locked --path crates/jvm\n"
            + "  3. Put ~/.cargo/bin on PATH, or pass -Dtenon.executable=/path/to/tenon";

    /** The tenon binary: a path, or a name to look for on PATH. */
    @Parameter(property = "tenon.executable", defaultValue = "tenon")
    private String executable;

    /** The main classes. With none, all of the project's own code is the entry point. */
    @Parameter(property = "tenon.mainClasses")
    private List<String> mainClasses = List.of();

    /** The JDK to link against. */
    @Parameter(property = "tenon.jdk", defaultValue = "${java.home}")
    private File jdk;

    /** More arguments for tenon check. Paths are relative to the project's folder. */
    @Parameter(property = "tenon.arguments")
    private List<String> arguments = List.of();

    /** Skips the check. */
    @Parameter(property = "tenon.skip", defaultValue = "false")
    private boolean skip;

    @Parameter(defaultValue = "${project}", readonly = true)
    private MavenProject project;

    @Parameter(defaultValue = "${session}", readonly = true)
    private MavenSession session;

    private final ProjectDependenciesResolver resolver;

    @Inject
    public CheckMojo(ProjectDependenciesResolver resolver) {
        this.resolver = resolver;
    }

    @Override
    public void execute() throws MojoExecutionException, MojoFailureException {
        if (skip || hasNoCode()) {
            getLog().info(skip ? "Skipping the check" : "This project has no code to check");
            return;
        }
        try {
            Path folder = Files.createDirectories(Path.of(project.getBuild().getDirectory(), "tenon"));
            Path origins = folder.resolve("origins.toml");
            Files.writeString(origins, Origins.describe(project, session.getRepositorySession(), resolver));
            Path argumentFile = folder.resolve("arguments.txt");
            Files.write(argumentFile, allArguments(origins).stream().map(Origins::quoted).collect(Collectors.toList()));
            run(argumentFile);
        } catch (IOException | DependencyResolutionException failure) {
            throw new MojoExecutionException("Cannot run the check: " + failure.getMessage(), failure);
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
            throw new MojoExecutionException("The check was interrupted", interruption);
        }
    }

    /** Whether the project is an archive that holds its own dependencies, and has been made. */
    private boolean isDeployable() {
        File packaged = project.getArtifact().getFile();
        return List.of("war", "ear").contains(project.getPackaging()) && packaged != null && packaged.isFile();
    }

    /** Whether the project is a parent, or is a jar that was packaged with nothing in it to gather dependencies. */
    private boolean hasNoCode() {
        boolean isEmpty = project.getArtifact().getFile() != null
                && !new File(project.getBuild().getOutputDirectory()).exists();
        return project.getPackaging().equals("pom") || isEmpty && !isDeployable();
    }

    private List<String> allArguments(Path origins) throws MojoExecutionException {
        File own = isDeployable() ? project.getArtifact().getFile() : new File(project.getBuild().getOutputDirectory());
        if (!own.exists()) {
            throw new MojoExecutionException(own + " does not exist. Compile first, as in: mvn compile tenon:check");
        }
        List<String> all = new ArrayList<>(List.of("--jdk", jdk.getPath(), "--origins", origins.toString()));
        mainClasses.forEach(name -> all.addAll(List.of("--main", name)));
        all.addAll(arguments);
        List<String> classPath = new ArrayList<>(List.of(own.getPath()));
        for (Artifact artifact : project.getArtifacts()) {
            if (!artifact.getArtifactHandler().isAddedToClasspath() || isUncompiledModule(artifact)) {
                continue;
            }
            if (List.of(Artifact.SCOPE_PROVIDED, Artifact.SCOPE_SYSTEM).contains(artifact.getScope())) {
                all.addAll(List.of("--provided", artifact.getFile().getPath()));
            } else if (!isDeployable()) {
                classPath.add(artifact.getFile().getPath());
            }
        }
        all.addAll(List.of("--class-path", String.join(File.pathSeparator, classPath)));
        return all;
    }

    /** A module of this build that has no sources stands for a folder that was never made. */
    private static boolean isUncompiledModule(Artifact artifact) {
        return !artifact.getFile().exists() && !artifact.getFile().getName().endsWith(".jar");
    }

    private void run(Path argumentFile)
            throws IOException, InterruptedException, MojoExecutionException, MojoFailureException {
        Process process;
        try {
            ProcessBuilder command = new ProcessBuilder(executable, "check", "@" + argumentFile);
            process = command.directory(project.getBasedir()).redirectErrorStream(true).start();
        } catch (IOException failure) {
            throw new MojoExecutionException("Cannot start " + executable + ". " + HOW_TO_INSTALL + "\n", failure);
        }
        List<String> lines;
        try (BufferedReader output = new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
            lines = output.lines().collect(Collectors.toList());
        }
        int status = process.waitFor();
        Consumer<String> log = status == 0 ? getLog()::info : getLog()::error;
        lines.forEach(log);
        if (status == 1) {
            throw new MojoFailureException("Tenon found linkage errors; they are listed above");
        } else if (status != 0) {
            throw new MojoExecutionException("Tenon could not make the check (exit status " + status + ")");
        }
    }
}
