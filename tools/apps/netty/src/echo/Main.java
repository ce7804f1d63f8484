package echo;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpContentCompressor;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.timeout.IdleStateHandler;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import org.apache.hc.client5.http.classic.methods.HttpPost;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.hc.core5.http.io.entity.StringEntity;

/** Posts with Apache's HTTP client to a Netty server that echoes. */
public class Main {
    static class Echo extends SimpleChannelInboundHandler<FullHttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            var response =
                    new DefaultFullHttpResponse(request.protocolVersion(), HttpResponseStatus.OK, request.content().copy());
            HttpUtil.setContentLength(response, response.content().readableBytes());
            context.writeAndFlush(response);
        }
    }

    public static void main(String[] args) {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        var group = new NioEventLoopGroup(1);
        var bound = new ServerBootstrap().group(group).channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(new IdleStateHandler(0, 0, 60), new HttpServerCodec(),
                                new HttpContentCompressor(), new HttpObjectAggregator(1024), new Echo());
                    }
                }).bind("127.0.0.1", 0);
        if (!bound.awaitUninterruptibly(1, TimeUnit.MINUTES)) throw new AssertionError("not bound");
        int port = ((InetSocketAddress) bound.syncUninterruptibly().channel().localAddress()).getPort();
        try (var client = HttpClients.createDefault()) {
            var post = new HttpPost("http://127.0.0.1:" + port + "/");
            post.setEntity(new StringEntity("dovetail"));
            String answer = client.execute(post, response -> EntityUtils.toString(response.getEntity()));
            if (!answer.equals("dovetail")) throw new AssertionError(answer);
        } catch (java.io.IOException failure) {
            throw new AssertionError(failure);
        }
        System.exit(0);
    }
}
