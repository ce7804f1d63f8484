package money;

/** An amount in cents. */
public record Money(long cents) {
    public Money plus(Money other) {
        return new Money(cents + other.cents);
    }

    /** Since 2.0. */
    public Money percent(int rate) {
        return new Money(Math.round(cents * rate / 100.0));
    }
}
