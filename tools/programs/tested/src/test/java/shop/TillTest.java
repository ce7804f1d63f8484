package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.*;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.mockito.MockedStatic;

class TillTest {
    @Test
    void addsTax() {
        assertEquals(120, new Till().total("tea"));
    }

    @Test
    void aFinalClassIsSpiedOn() {
        Till till = spy(new Till());
        doReturn(10).when(till).price("tea");
        assertEquals(12, till.total("tea"));
        verify(till, times(2)).price("tea");
    }

    @Test
    void aStaticMethodIsMocked() {
        try (MockedStatic<Till> statics = mockStatic(Till.class)) {
            statics.when(() -> Till.tax(100)).thenReturn(1);
            assertEquals(101, new Till().total("tea"));
        }
        assertEquals(20, Till.tax(100));
    }

    @Test
    void anInterfaceOfTheJdkIsMocked() {
        List<?> list = mock(List.class);
        when(list.size()).thenReturn(7);
        assertEquals(7, list.size());
    }
}
