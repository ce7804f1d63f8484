package stock;

import com.zaxxer.hikari.HikariDataSource;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.sqlobject.SqlObjectPlugin;
import org.jdbi.v3.sqlobject.statement.SqlQuery;
import org.jdbi.v3.sqlobject.statement.SqlUpdate;
import org.slf4j.LoggerFactory;

/** Keeps stock in H2, through a connection pool and Jdbi, and logs with Log4j. */
public class Main {
    public interface Stock {
        @SqlUpdate("insert into boards values (?, ?)")
        void add(String wood, int length);

        @SqlQuery("select sum(length) from boards")
        int total();
    }

    public static void main(String[] args) {
        try (var pool = new HikariDataSource()) {
            pool.setJdbcUrl("jdbc:h2:./stock");
            Jdbi jdbi = Jdbi.create(pool).installPlugin(new SqlObjectPlugin());
            jdbi.useHandle(handle -> handle.execute("create table boards (wood varchar, length int)"));
            Stock stock = jdbi.onDemand(Stock.class);
            stock.add("oak", 3);
            stock.add("ash", 4);
            LoggerFactory.getLogger(Main.class).error("only {} m left", stock.total());
            if (stock.total() != 7) throw new AssertionError(stock.total());
        }
    }
}
