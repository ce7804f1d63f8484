sealed interface Shape
data class Circle(val radius: Double) : Shape
data class Box(val width: Double, val height: Double) : Shape

fun area(shape: Shape) = when (shape) {
    is Circle -> Math.PI * shape.radius * shape.radius
    is Box -> shape.width * shape.height
}

fun main() = println(listOf(Circle(1.0), Box(2.0, 3.0)).associateWith(::area))
