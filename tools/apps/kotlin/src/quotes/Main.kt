package quotes

import com.fasterxml.jackson.module.kotlin.jacksonObjectMapper
import com.fasterxml.jackson.module.kotlin.readValue
import com.sun.net.httpserver.HttpServer
import java.net.InetAddress
import java.net.InetSocketAddress
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.flow.asFlow
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import kotlin.time.Duration.Companion.minutes
import okhttp3.OkHttpClient
import okhttp3.Request

data class Quote(val symbol: String, val cents: Int = 100)

/** Fetches quotes, concurrently, from a server of its own. */
fun main() {
    val mapper = jacksonObjectMapper()
    val body = mapper.writeValueAsBytes(Quote("OAK"))
    val server = HttpServer.create(InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0)
    server.createContext("/") { exchange ->
        exchange.sendResponseHeaders(200, body.size.toLong())
        exchange.responseBody.use { it.write(body) }
    }
    server.start()
    try {
        val client = OkHttpClient()
        val request = Request.Builder().url("http://127.0.0.1:${server.address.port}/").build()
        val prices = runBlocking {
            withTimeout(5.minutes) {
                List(4) { async(Dispatchers.IO) { client.newCall(request).execute().use { it.body!!.string() } } }
                    .awaitAll().asFlow().map { mapper.readValue<Quote>(it).cents }.toList()
            }
        }
        check(prices.sum() == 400)
    } finally {
        server.stop(0)
    }
}
