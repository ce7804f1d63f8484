package config;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.xml.XmlMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.fasterxml.jackson.datatype.guava.GuavaModule;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import com.google.common.collect.ImmutableMap;
import java.time.Period;
import org.slf4j.LoggerFactory;

/** Converts a configuration from YAML to JSON and XML, and back. */
public class Main {
    public record Service(@JsonProperty("id") String name, Period warranty, ImmutableMap<String, Integer> limits) {}

    public static void main(String[] args) throws Exception {
        ObjectMapper[] mappers = {new YAMLMapper(), new ObjectMapper(), new XmlMapper()};
        for (ObjectMapper mapper : mappers) mapper.registerModules(new JavaTimeModule(), new GuavaModule());
        Service service = mappers[0].readValue("{id: saw, warranty: P2Y, limits: {cuts: 9}}", Service.class);
        for (ObjectMapper mapper : mappers) {
            String text = mapper.writerWithDefaultPrettyPrinter().writeValueAsString(service);
            LoggerFactory.getLogger(Main.class).info("wrote {}", text);
            if (!service.equals(mapper.readValue(text, Service.class))) throw new AssertionError(text);
        }
    }
}
