import java.io.InputStream;
import java.net.URI;
import org.apache.catalina.startup.Tomcat;

/** Deploys a WAR on Tomcat, asks it for two pages and stops. */
public class Launcher {
    public static void main(String[] args) {
        try {
            Tomcat tomcat = new Tomcat();
            tomcat.setPort(0);
            tomcat.getConnector().setProperty("address", "127.0.0.1");
            tomcat.setAddDefaultWebXmlToWebapp(false);
            tomcat.getHost().getAppBaseFile().mkdirs();
            tomcat.addWebapp("", args[0]);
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
