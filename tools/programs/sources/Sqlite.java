import java.sql.*;

/** Uses SQLite through its JNI driver, with a function that calls back into Java. */
public class Sqlite {
    public static void main(String[] args) throws SQLException {
        try (Connection db = DriverManager.getConnection("jdbc:sqlite:shop.db"); Statement sql = db.createStatement()) {
            org.sqlite.Function.create(db, "shout", new org.sqlite.Function() {
                @Override protected void xFunc() throws SQLException { result(value_text(0).toUpperCase()); }
            });
            sql.execute("create table item(name text, price real, photo blob)");
            db.setAutoCommit(false);
            PreparedStatement insert = db.prepareStatement("insert into item values (?, ?, ?)");
            for (int i = 0; i < 2000; i++) {
                insert.setString(1, "item" + i % 7);
                insert.setDouble(2, i / 4.0);
                insert.setBytes(3, new byte[i % 50]);
                insert.execute();
            }
            db.commit();
            ResultSet rows = sql.executeQuery("select shout(name), sum(price), max(length(photo)) from item group by name");
            while (rows.next()) System.out.println(rows.getString(1) + " " + rows.getDouble(2) + " " + rows.getInt(3));
            try { sql.execute("select * from missing"); } catch (SQLException e) { System.out.println(e.getMessage()); }
        }
    }
}
