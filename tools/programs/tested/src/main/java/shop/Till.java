package shop;

public final class Till {
    public static int tax(int price) {
        return price / 5;
    }

    public int price(String item) {
        return item.isEmpty() ? 0 : 100;
    }

    public int total(String item) {
        return price(item) + tax(price(item));
    }
}
