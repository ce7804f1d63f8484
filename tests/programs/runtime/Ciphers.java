package runtime;

import java.math.BigInteger;
import java.util.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** The JDK's arithmetic that the VM has code of its own for: AES, its modes, products and hashes of arrays. */
public class Ciphers {
    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        for (String mode : List.of("ECB/PKCS5Padding", "CBC/PKCS5Padding", "CTR/NoPadding", "GCM/NoPadding")) {
            for (int size : new int[] {16, 24, 32}) {
                byte[] text = new byte[100 + random.nextInt(400)];
                random.nextBytes(text);
                var start = mode.startsWith("ECB") ? null
                    : mode.startsWith("GCM") ? new GCMParameterSpec(128, text, 40, 12) : new IvParameterSpec(text, 40, 16);
                Cipher cipher = Cipher.getInstance("AES/" + mode);
                cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(text, 0, size, "AES"), start);
                byte[] secret = cipher.doFinal(text);
                cipher.init(Cipher.DECRYPT_MODE, new SecretKeySpec(text, 0, size, "AES"), start);
                System.out.println(mode + " " + Arrays.hashCode(secret) + " " + Arrays.equals(text, cipher.doFinal(secret)));
            }
        }
        for (int bits = 33; bits < 5000; bits += 161) {
            BigInteger x = new BigInteger(bits, random), y = BigInteger.ONE.shiftLeft(40 + random.nextInt(bits)).subtract(BigInteger.ONE);
            String digits = x.toString();
            System.out.println(List.of(x.multiply(y), y.multiply(y), x.pow(3), x.modPow(BigInteger.TEN, y)).hashCode() + " "
                + digits.hashCode() + " " + Arrays.hashCode(digits.toCharArray()) + " " + Arrays.hashCode(random.ints(bits).toArray()));
        }
        System.out.println(Arrays.hashCode((int[]) null));
    }
}
