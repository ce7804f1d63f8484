package search;

import java.nio.file.Path;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.facet.FacetsCollector;
import org.apache.lucene.facet.FacetsConfig;
import org.apache.lucene.facet.sortedset.DefaultSortedSetDocValuesReaderState;
import org.apache.lucene.facet.sortedset.SortedSetDocValuesFacetCounts;
import org.apache.lucene.facet.sortedset.SortedSetDocValuesFacetField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.highlight.Highlighter;
import org.apache.lucene.search.highlight.QueryScorer;
import org.apache.lucene.store.FSDirectory;

/** Indexes a sentence, finds it, counts its facet and highlights the match. */
public class Main {
    public static void main(String[] args) throws Exception {
        String text = "A tenon fits into a mortise";
        var analyzer = new EnglishAnalyzer();
        var facets = new FacetsConfig();
        try (var directory = FSDirectory.open(Path.of("index"));
                var writer = new IndexWriter(directory, new IndexWriterConfig(analyzer))) {
            Document document = new Document();
            document.add(new TextField("text", text, Field.Store.YES));
            document.add(new SortedSetDocValuesFacetField("topic", "joints"));
            writer.addDocument(facets.build(document));
            var reader = DirectoryReader.open(writer);
            var query = new QueryParser("text", analyzer).parse("\"fitting mortises\"~3 OR tenan~");
            var hits = new FacetsCollector();
            FacetsCollector.search(new IndexSearcher(reader), query, 10, hits);
            var counts = new SortedSetDocValuesFacetCounts(new DefaultSortedSetDocValuesReaderState(reader, facets), hits);
            String fragment = new Highlighter(new QueryScorer(query)).getBestFragment(analyzer, "text", text);
            if (counts.getTopChildren(1, "topic").childCount != 1 || !fragment.contains("<B>tenon</B>")) {
                throw new AssertionError(fragment);
            }
        }
    }
}
