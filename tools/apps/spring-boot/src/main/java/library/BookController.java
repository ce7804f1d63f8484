package library;

import jakarta.validation.Valid;
import java.util.List;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class BookController {
    private final Books books;

    BookController(Books books) {
        this.books = books;
    }

    @PostMapping("/books")
    Book add(@Valid @RequestBody Book book) {
        return books.save(book);
    }

    @GetMapping("/books")
    List<Book> find(@RequestParam String title) {
        return books.findByTitleContaining(title);
    }
}
