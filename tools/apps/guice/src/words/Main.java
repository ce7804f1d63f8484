package words;

import com.google.common.base.Splitter;
import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.inject.AbstractModule;
import com.google.inject.Guice;
import com.google.inject.Provides;
import com.google.protobuf.Struct;
import com.google.protobuf.util.JsonFormat;
import com.google.protobuf.util.Values;
import jakarta.inject.Inject;
import java.io.StringReader;
import org.apache.commons.configuration2.Configuration;
import org.apache.commons.configuration2.PropertiesConfiguration;

/** Measures the words of a configured text, wired by Guice, and passes the result through Protobuf's JSON. */
public class Main {
    static class Settings extends AbstractModule {
        @Provides
        Configuration configuration() throws Exception {
            var configuration = new PropertiesConfiguration();
            configuration.read(new StringReader("joint = tenon\ntext = mortise and ${joint}"));
            return configuration;
        }
    }

    private final LoadingCache<String, Integer> lengths =
            CacheBuilder.newBuilder().maximumSize(10).build(CacheLoader.from(String::length));

    @Inject Configuration configuration;

    Struct measure() {
        Struct.Builder result = Struct.newBuilder();
        for (String word : Splitter.on(' ').split(configuration.getString("text"))) {
            result.putFields(word, Values.of(lengths.getUnchecked(word)));
        }
        return result.build();
    }

    public static void main(String[] args) throws Exception {
        String json = JsonFormat.printer().print(Guice.createInjector(new Settings()).getInstance(Main.class).measure());
        Struct.Builder copy = Struct.newBuilder();
        JsonFormat.parser().merge(json, copy);
        if (copy.getFieldsOrThrow("tenon").getNumberValue() != 5) throw new AssertionError(json);
    }
}
