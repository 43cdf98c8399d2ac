/* felloe adds this to the pyconfig.h of this machine's Python, to make it the target's. All that
   Python's public headers need of a processor is here, and the compiler knows it. */
#undef SIZEOF_LONG
#define SIZEOF_LONG __SIZEOF_LONG__
#undef SIZEOF_VOID_P
#define SIZEOF_VOID_P __SIZEOF_POINTER__
#undef SIZEOF_SIZE_T
#define SIZEOF_SIZE_T __SIZEOF_SIZE_T__
#undef SIZEOF_UINTPTR_T
#define SIZEOF_UINTPTR_T __SIZEOF_POINTER__
#undef SIZEOF_PTHREAD_T
#define SIZEOF_PTHREAD_T __SIZEOF_LONG__
#undef SIZEOF_LONG_DOUBLE
#define SIZEOF_LONG_DOUBLE __SIZEOF_LONG_DOUBLE__
#undef ALIGNOF_LONG
#define ALIGNOF_LONG __SIZEOF_LONG__
#undef ALIGNOF_SIZE_T
#define ALIGNOF_SIZE_T __SIZEOF_SIZE_T__

/* Of the C libraries here, only glibc has this macro, and only it has short times. */
#if __SIZEOF_LONG__ == 4 && defined(__GLIBC_MINOR__)
#undef SIZEOF_TIME_T
#define SIZEOF_TIME_T 4
#endif

#if __SIZEOF_LONG__ == 4
#undef HAVE_GCC_UINT128_T
#define HAVE_LARGEFILE_SUPPORT 1
#endif

#ifndef __x86_64__
#undef HAVE_GCC_ASM_FOR_X64
#ifndef __i386__
#undef HAVE_GCC_ASM_FOR_X87
#endif
#endif

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define WORDS_BIGENDIAN 1
#undef DOUBLE_IS_LITTLE_ENDIAN_IEEE754
#define DOUBLE_IS_BIG_ENDIAN_IEEE754 1
#endif
