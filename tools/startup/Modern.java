import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A thread, lambdas, streams, a record and string concatenation. */
public class Modern {
    record Item(String name, int size) {}

    public static void main(String[] args) throws InterruptedException {
        Thread thread = new Thread(() -> System.out.println("on " + Thread.currentThread().getName()));
        thread.start();
        thread.join();
        List<Item> items = IntStream.range(0, 20).mapToObj(i -> new Item("item" + i, i * 3)).toList();
        String even = items.stream().filter(it -> it.size() % 2 == 0).map(Item::name).sorted().collect(Collectors.joining(", "));
        System.out.println(even + " of " + items.size());
        var counts = items.stream().collect(Collectors.groupingBy(it -> it.size() % 4, TreeMap::new, Collectors.counting()));
        System.out.println(counts + " " + items.get(3));
    }
}
