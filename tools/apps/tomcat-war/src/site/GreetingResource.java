package site;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import java.util.Map;
import org.apache.commons.text.WordUtils;

@Path("greeting")
public class GreetingResource {
    @GET
    @Produces("application/json")
    public Map<String, String> greeting() {
        return Map.of("text", WordUtils.capitalizeFully("hello world"));
    }
}
