package site;

import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.text.StringSubstitutor;
import org.thymeleaf.TemplateEngine;
import org.thymeleaf.context.Context;

@WebServlet("/page")
public class PageServlet extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        String text = StringSubstitutor.replace("Hello ${who}", Map.of("who", "World"));
        Context context = new Context(Locale.ROOT, Map.of("text", text));
        new TemplateEngine().process("<p th:text='${text.trim()}'></p>", context, response.getWriter());
    }
}
