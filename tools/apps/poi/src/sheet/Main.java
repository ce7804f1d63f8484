package sheet;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import org.apache.poi.ss.usermodel.Row;
import org.apache.poi.ss.usermodel.Workbook;
import org.apache.poi.ss.usermodel.WorkbookFactory;

/** Writes a workbook in both of Excel's formats, reads it back and evaluates a formula. */
public class Main {
    public static void main(String[] args) throws Exception {
        for (boolean xml : new boolean[] {true, false}) {
            var file = new ByteArrayOutputStream();
            try (Workbook book = WorkbookFactory.create(xml)) {
                Row row = book.createSheet("stock").createRow(0);
                row.createCell(0).setCellValue(3);
                row.createCell(1).setCellValue(4);
                row.createCell(2).setCellFormula("SUM(A1:B1)");
                book.write(file);
            }
            try (Workbook book = WorkbookFactory.create(new ByteArrayInputStream(file.toByteArray()))) {
                var sum = book.getCreationHelper().createFormulaEvaluator().evaluate(book.getSheetAt(0).getRow(0).getCell(2));
                if (sum.getNumberValue() != 7) throw new AssertionError(sum);
            }
        }
    }
}
