package plugin;

public class Main {
    public static void main(String[] args) {
        System.out.println(measure(new Square(3)));
    }

    static int measure(Shape shape) {
        return shape.area();
    }
}

abstract class Shape {
    static { System.out.println("Shape is initialized"); }

    abstract int area();
}

class Square extends Shape {
    static final int CORNERS = 4;
    static int made = 100;
    final int side;

    Square(int side) { this.side = side; made++; }

    int area() { return side * side; }
}
