/** Like {@code LinkOracle}, but the message column holds the error's class and all the lines of its message. */
final class WholeMessages {
    public static void main(String[] args) throws Exception {
        LinkOracle.run(args, loader -> name -> {
            try {
                LinkOracle.link(Class.forName(name, false, loader));
            } catch (LinkageError | ClassNotFoundException | SecurityException error) {
                throw new Exception(error.toString().replace("\n", "\\n"));
            }
        });
    }
}
