package shop;

import java.util.List;
import money.Money;

record Order(List<Money> prices) {
    Money total() {
        return prices.stream().reduce(new Money(0), Money::plus);
    }

    Money totalWithCoupon(int discount) {
        return total().percent(100 - discount);
    }
}
