package library;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.client.RestTemplate;

/** Starts the server, stores a book through it, reads it back and stops. */
@SpringBootApplication
public class LibraryApplication {
    public static void main(String[] args) {
        try (var context = SpringApplication.run(LibraryApplication.class, args)) {
            String url = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/books";
            RestTemplate client = new RestTemplate();
            Book book = new Book();
            book.title = "Joinery";
            client.postForObject(url, book, Book.class);
            Book[] found = client.getForObject(url + "?title=Join", Book[].class);
            if (found.length != 1) throw new AssertionError(found.length + " books");
        } catch (Throwable failure) {
            failure.printStackTrace(); // Spring would print its own summary instead
            System.exit(1);
        }
    }
}
