sealed trait Term
case class Number(value: BigInt) extends Term
case class Product(left: Term, right: Term) extends Term

object Powers {
  def value(term: Term): BigInt = term match {
    case Number(value) => value
    case Product(left, right) => value(left) * value(right)
  }

  def main(arguments: Array[String]): Unit =
    println(LazyList.iterate[Term](Number(3))(it => Product(it, it)).take(7).map(value).mkString(" "))
}
