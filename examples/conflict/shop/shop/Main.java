package shop;

import java.util.List;
import money.Money;

/** Prints the total of an order. A coupon, given as an argument, takes a tenth off. */
public class Main {
    public static void main(String[] args) {
        Order order = new Order(List.of(new Money(1250), new Money(4000)));
        Money total = args.length == 0 ? order.total() : order.totalWithCoupon(10);
        System.out.println(total.cents() + " cents");
    }
}
