package runtime;

import java.lang.management.*;
import java.util.*;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.ObjectName;
import support.Show;

/** The management beans that libraries read. */
// options: -Xmx64m -Dsetting=1
public class Management {
    static Thread daemon(String name, Show.Action action) {
        Thread thread = new Thread(() -> Show.effect(name, action), name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        Show.value("runtime", () -> new Object[] {runtime.getInputArguments().contains("-Dsetting=1"), runtime.getPid() == ProcessHandle.current().pid(), runtime.getUptime() >= 0});
        System.gc();
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        Show.value("memory", () -> new Object[] {heap.getUsed() > 0, heap.getMax() <= 64 << 20,
            ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(pool -> pool.getType() == MemoryType.HEAP && pool.getUsage().getUsed() > 0),
            ManagementFactory.getGarbageCollectorMXBeans().stream().anyMatch(collector -> collector.getCollectionCount() > 0)});
        Show.value("classes", () -> ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 400);
        Show.value("time", () -> threads.getCurrentThreadCpuTime() > 0 && threads.getCurrentThreadUserTime() >= 0);
        Show.value("server", () -> ManagementFactory.getPlatformMBeanServer().getAttribute(new ObjectName("java.lang:type=OperatingSystem"), "Name"));
        Show.value("flag", () -> ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).getVMOption("UseCompressedOops").getValue());

        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        CyclicBarrier both = new CyclicBarrier(2);
        daemon("first", () -> { synchronized (monitor) { both.await(); lock.lock(); } });
        daemon("second", () -> { lock.lock(); both.await(); synchronized (monitor) { lock.unlock(); } });
        Show.value("compiler", () -> ManagementFactory.getCompilationMXBean() == null || ManagementFactory.getCompilationMXBean().getTotalCompilationTime() >= 0);
        while (threads.findDeadlockedThreads() == null) Thread.sleep(10);
        Show.value("monitors alone", threads::findMonitorDeadlockedThreads);
        Arrays.stream(threads.getThreadInfo(threads.findDeadlockedThreads(), true, false))
                .map(it -> it.getThreadName() + " " + it.getThreadState() + " " + it.getLockInfo().getClassName() + " " + it.getLockOwnerName() + " " + it.getLockedMonitors().length)
                .sorted().forEach(System.out::println);
    }
}
