package library;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.validation.constraints.NotBlank;
import java.time.LocalDate;

@Entity
public class Book {
    @Id @GeneratedValue public Long id;
    @NotBlank public String title;
    public LocalDate added = LocalDate.now();
}
