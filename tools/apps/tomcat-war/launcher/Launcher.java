import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.startup.Tomcat;
import org.apache.catalina.valves.ValveBase;

/** Deploys a WAR on Tomcat, asks it for two pages and stops. */
public class Launcher {
    /** Tomcat itself logs only the root cause, which hides a NoClassDefFoundError. */
    static class PrintFailures extends ValveBase {
        @Override
        public void invoke(Request request, Response response) throws IOException, ServletException {
            getNext().invoke(request, response);
            if (request.getAttribute(RequestDispatcher.ERROR_EXCEPTION) instanceof Throwable failure) {
                failure.printStackTrace();
            }
        }
    }

    public static void main(String[] args) {
        try {
            Tomcat tomcat = new Tomcat();
            tomcat.setPort(0);
            tomcat.getConnector().setProperty("address", "127.0.0.1");
            tomcat.setAddDefaultWebXmlToWebapp(false);
            tomcat.getHost().getAppBaseFile().mkdirs();
            tomcat.addWebapp("", args[0]).getPipeline().addValve(new PrintFailures());
            tomcat.start();
            for (String page : new String[] {"/page", "/api/greeting"}) {
                URI uri = URI.create("http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + page);
                try (InputStream in = uri.toURL().openStream()) {
                    String body = new String(in.readAllBytes());
                    if (!body.contains("Hello World")) throw new AssertionError(body);
                }
            }
            tomcat.stop();
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }
}
