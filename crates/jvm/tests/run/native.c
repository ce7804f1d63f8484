#include <jni.h>
#include <pthread.h>
#include <stdio.h>

#define J(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)

static JavaVM *vm;

static jboolean registered(JNIEnv *env, jclass type) { return JNI_TRUE; }

jint JNI_OnLoad(JavaVM *given, void *reserved) {
    JNIEnv *env;
    vm = given;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8);
    JNINativeMethod method = {"registered", "()Z", registered};
    J(RegisterNatives, J(FindClass, "Native"), &method, 1);
    return JNI_VERSION_1_8;
}

jdouble Java_Native_many(JNIEnv *env, jclass type, jint a, jlong b, jfloat c, jdouble d, jbyte e, jchar f, jshort g,
                         jboolean h, jstring i, jdouble j) {
    return (double) a + b + c + d + e + f + g + h + J(GetStringLength, i) + j;
}

jstring Java_Native_fields(JNIEnv *env, jobject self) {
    jclass type = J(GetObjectClass, self);
    jfieldID ratio = J(GetFieldID, type, "ratio", "F"), total = J(GetStaticFieldID, type, "total", "J");
    ratio = J(FromReflectedField, J(ToReflectedField, type, ratio, JNI_FALSE));
    J(SetFloatField, self, ratio, J(GetFloatField, self, ratio) * 2);
    J(SetStaticLongField, type, total, J(GetStaticLongField, type, total) << 33);
    jstring name = J(GetObjectField, self, J(GetFieldID, type, "name", "Ljava/lang/String;"));
    const char *text = J(GetStringUTFChars, name, NULL);
    jstring copy = J(NewStringUTF, text);
    J(ReleaseStringUTFChars, name, text);
    return copy;
}

jdouble Java_Native_callBack(JNIEnv *env, jobject self) {
    jclass type = J(GetObjectClass, self);
    jmethodID mix = J(GetMethodID, type, "mix", "(IFJDLjava/lang/String;ZBJ)D");
    jobject other = J(NewObject, type, J(GetMethodID, type, "<init>", "()V"));
    jstring text = J(NewStringUTF, "abc");
    jvalue values[] = {{.i = 1}, {.f = 0.5f}, {.j = 2}, {.d = 0.25}, {.l = text}, {.z = 1}, {.b = -1}, {.j = 100}};
    return J(CallDoubleMethod, self, mix, 1, 0.5f, (jlong) 2, 0.25, text, 1, -1, (jlong) 100)
        + J(CallNonvirtualDoubleMethod, other, type, mix, 1, 0.5f, (jlong) 2, 0.25, text, 1, -1, (jlong) 1000)
        + J(CallDoubleMethodA, self, mix, values);
}

jintArray Java_Native_arrays(JNIEnv *env, jclass type, jintArray numbers, jobjectArray objects) {
    jint *elements = J(GetIntArrayElements, numbers, NULL), part[2];
    elements[0] = 10;
    J(ReleaseIntArrayElements, numbers, elements, 0);
    elements = J(GetPrimitiveArrayCritical, numbers, NULL);
    elements[2] = 30;
    J(ReleasePrimitiveArrayCritical, numbers, elements, 0);
    J(GetIntArrayRegion, numbers, 1, 2, part);
    jintArray result = J(NewIntArray, J(GetArrayLength, numbers));
    J(SetIntArrayRegion, result, 0, 2, part);
    J(SetObjectArrayElement, objects, 1, J(GetObjectArrayElement, objects, 0));
    return result;
}

jint Java_Native_overloaded__I(JNIEnv *env, jclass type, jint value) { return 1; }
jint Java_Native_overloaded__Ljava_lang_String_2(JNIEnv *env, jclass type, jstring value) { return 2; }

void Java_Native_fail(JNIEnv *env, jclass type, jint how) {
    jint element;
    switch (how) {
    case 0: J(ThrowNew, J(FindClass, "java/io/IOException"), "from C"); break;
    case 1: J(FindClass, "no/Such"); break;
    case 2: J(GetMethodID, type, "absent", "()V"); break;
    case 3: J(GetFieldID, type, "absent", "I"); break;
    case 4: J(GetIntArrayRegion, J(NewIntArray, 1), 1, 1, &element); break;
    case 5: J(SetObjectArrayElement, J(NewObjectArray, 1, type, NULL), 0, type); break;
    }
}

jobject Java_Native_buffer(JNIEnv *env, jclass type, jobject direct) {
    return J(NewDirectByteBuffer, (char *) J(GetDirectBufferAddress, direct) + 2, J(GetDirectBufferCapacity, direct) - 2);
}

static void *run(void *task) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "from C", NULL};
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **) &env, &arguments);
    J(CallVoidMethod, task, J(GetMethodID, J(FindClass, "java/lang/Runnable"), "run", "()V"));
    J(DeleteGlobalRef, task);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

void Java_Native_fromAnotherThread(JNIEnv *env, jclass type, jobject task) {
    pthread_t thread;
    pthread_create(&thread, NULL, run, J(NewGlobalRef, task));
    pthread_join(thread, NULL);
}

jstring Java_Native_references(JNIEnv *env, jclass type, jobject object) {
    for (int i = 0; i < 5000000; i++) J(DeleteLocalRef, J(NewLocalRef, object));
    J(PushLocalFrame, 4);
    jweak gone = J(NewWeakGlobalRef, J(NewIntArray, 1)), kept = J(NewWeakGlobalRef, object);
    jobject survivor = J(PopLocalFrame, J(NewLocalRef, object));
    J(MonitorEnter, object);
    J(CallStaticVoidMethod, type, J(GetStaticMethodID, type, "collect", "()V"));
    char text[64];
    snprintf(text, sizeof text, "%d %d %d %d %d", J(IsSameObject, gone, NULL), J(IsSameObject, kept, survivor),
             J(GetObjectRefType, kept), J(GetObjectRefType, survivor), J(MonitorExit, object));
    return J(NewStringUTF, text);
}
