import groovy.json.*

class Order {
    int id
    String customer
    BigDecimal amount
    List<String> tags
}

def random = new Random(1)
def orders = (1..60_000).collect {
    new Order(id: it, customer: "customer${random.nextInt(500)}", amount: random.nextInt(10_000) / 100,
        tags: ['new', 'gift', 'rush', 'bulk'].findAll { random.nextBoolean() })
}
def totals = orders.groupBy { it.customer }.collectEntries { name, own -> [name, own*.amount.sum()] }
def parsed = new JsonSlurper().parseText(JsonOutput.toJson(orders))
def fib(n) { n < 2 ? n : fib(n - 1) + fib(n - 2) }

println totals.sort { -it.value }.take(3)
println parsed.collectMany { it.tags }.countBy { it }.sort()
println fib(30)
