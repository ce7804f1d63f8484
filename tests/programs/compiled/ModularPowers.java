package compiled;

import java.math.BigInteger;
import java.util.Random;

/** {@code modPow} for odd moduli of every small size, and for those whose words are all ones or nearly all zeros. */
public class ModularPowers {
    public static void main(String[] args) {
        Random random = new Random(1);
        for (int bits = 2; bits < 2100; bits += bits < 200 ? 1 : 237) {
            BigInteger power = BigInteger.ONE.shiftLeft(bits);
            BigInteger[] moduli = {power.subtract(BigInteger.ONE), power.add(BigInteger.ONE), new BigInteger(bits, random).setBit(0)};
            for (BigInteger modulus : moduli) {
                BigInteger exponent = new BigInteger(40, random), base = new BigInteger(bits + 9, random);
                BigInteger largest = modulus.subtract(BigInteger.ONE);
                System.out.println(base.modPow(exponent, modulus).hashCode() + " " + largest.modPow(exponent, modulus).hashCode());
            }
        }
    }
}
