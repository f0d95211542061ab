/* The error codes of the CUDA and HIP runtimes, with CUDA's numbers. */
#ifndef WEIR_RUNTIME_ERRORS_H
#define WEIR_RUNTIME_ERRORS_H

#define WEIR_BOTH(name, number) cuda##name = (number), hip##name = (number)

#define WEIR_RUNTIME_ERRORS(X)                                                                     \
    X(Success, 0, "no error")                                                                      \
    X(ErrorInvalidValue, 1, "invalid argument")                                                    \
    X(ErrorMemoryAllocation, 2, "out of memory")                                                   \
    X(ErrorInitializationError, 3, "initialization error")                                         \
    X(ErrorCudartUnloading, 4, "driver shutting down")                                             \
    X(ErrorInvalidConfiguration, 9, "invalid configuration argument")                              \
    X(ErrorInvalidPitchValue, 12, "invalid pitch argument")                                        \
    X(ErrorInvalidSymbol, 13, "invalid device symbol")                                             \
    X(ErrorInvalidDevicePointer, 17, "invalid device pointer")                                     \
    X(ErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                        \
    X(ErrorInsufficientDriver, 35, "the driver is too old")                                        \
    X(ErrorDevicesUnavailable, 46, "the devices are busy or unavailable")                          \
    X(ErrorMissingConfiguration, 52, "a kernel was called without <<<>>>")                         \
    X(ErrorInvalidDeviceFunction, 98, "invalid device function")                                   \
    X(ErrorNoDevice, 100, "no device is detected")                                                 \
    X(ErrorInvalidDevice, 101, "invalid device ordinal")                                           \
    X(ErrorInvalidKernelImage, 200, "device kernel image is invalid")                              \
    X(ErrorNoKernelImageForDevice, 209, "no kernel image for the device")                          \
    X(ErrorUnsupportedLimit, 215, "the limit is not supported")                                    \
    X(ErrorPeerAccessUnsupported, 217, "peer access is not supported")                             \
    X(ErrorInvalidResourceHandle, 400, "invalid resource handle")                                  \
    X(ErrorIllegalState, 401, "the operation does not suit the present state")                     \
    X(ErrorNotReady, 600, "device not ready")                                                      \
    X(ErrorIllegalAddress, 700, "an illegal memory access was encountered")                        \
    X(ErrorLaunchOutOfResources, 701, "too many resources requested for launch")                   \
    X(ErrorLaunchTimeout, 702, "the launch timed out")                                             \
    X(ErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")                        \
    X(ErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")                          \
    X(ErrorSetOnActiveProcess, 708, "the device is already in use")                                \
    X(ErrorAssert, 710, "device-side assert triggered")                                            \
    X(ErrorHostMemoryAlreadyRegistered, 712, "the host memory is already registered")              \
    X(ErrorHostMemoryNotRegistered, 713, "the host memory is not registered")                      \
    X(ErrorLaunchFailure, 719, "unspecified launch failure")                                       \
    X(ErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")                \
    X(ErrorNotPermitted, 800, "operation not permitted")                                           \
    X(ErrorNotSupported, 801, "operation not supported")                                           \
    X(ErrorStreamCaptureUnsupported, 900, "operation not permitted when stream is capturing")      \
    X(ErrorStreamCaptureInvalidated, 901, "the capture failed earlier")                            \
    X(ErrorStreamCaptureUnjoined, 904, "the capturing stream has unjoined work")                   \
    X(ErrorGraphExecUpdateFailure, 910, "the graph was not updated")                               \
    X(ErrorUnknown, 999, "unknown error")

/* The layer never gives these, but programs name them in their own tables of messages. */
// clang-format off
#define WEIR_RUNTIME_OTHER_ERRORS(X) \
    X(ProfilerDisabled, 5) X(ProfilerNotInitialized, 6) X(ProfilerAlreadyStarted, 7) \
    X(ProfilerAlreadyStopped, 8) X(InvalidHostPointer, 16) X(InvalidTexture, 18) \
    X(InvalidTextureBinding, 19) X(InvalidChannelDescriptor, 20) X(AddressOfConstant, 22) \
    X(TextureFetchFailed, 23) X(TextureNotBound, 24) X(SynchronizationError, 25) \
    X(InvalidFilterSetting, 26) X(InvalidNormSetting, 27) X(MixedDeviceExecution, 28) \
    X(NotYetImplemented, 31) X(MemoryValueTooLarge, 32) X(StubLibrary, 34) \
    X(CallRequiresNewerDriver, 36) X(InvalidSurface, 37) X(DuplicateVariableName, 43) \
    X(DuplicateTextureName, 44) X(DuplicateSurfaceName, 45) X(IncompatibleDriverContext, 49) \
    X(PriorLaunchFailure, 53) X(LaunchMaxDepthExceeded, 65) X(LaunchFileScopedTex, 66) \
    X(LaunchFileScopedSurf, 67) X(SyncDepthExceeded, 68) X(LaunchPendingCountExceeded, 69) \
    X(DeviceNotLicensed, 102) X(SoftwareValidityNotEstablished, 103) X(StartupFailure, 127) \
    X(DeviceUninitialized, 201) X(MapBufferObjectFailed, 205) X(UnmapBufferObjectFailed, 206) \
    X(ArrayIsMapped, 207) X(AlreadyMapped, 208) X(AlreadyAcquired, 210) X(NotMapped, 211) \
    X(NotMappedAsArray, 212) X(NotMappedAsPointer, 213) X(ECCUncorrectable, 214) \
    X(DeviceAlreadyInUse, 216) X(InvalidPtx, 218) X(InvalidGraphicsContext, 219) \
    X(NvlinkUncorrectable, 220) X(JitCompilerNotFound, 221) X(UnsupportedPtxVersion, 222) \
    X(JitCompilationDisabled, 223) X(UnsupportedExecAffinity, 224) X(InvalidSource, 300) \
    X(FileNotFound, 301) X(SharedObjectSymbolNotFound, 302) X(SharedObjectInitFailed, 303) \
    X(OperatingSystem, 304) X(SymbolNotFound, 500) X(LaunchIncompatibleTexturing, 703) \
    X(ContextIsDestroyed, 709) X(TooManyPeers, 711) X(HardwareStackError, 714) \
    X(IllegalInstruction, 715) X(MisalignedAddress, 716) X(InvalidAddressSpace, 717) \
    X(InvalidPc, 718) X(SystemNotReady, 802) X(SystemDriverMismatch, 803) \
    X(CompatNotSupportedOnDevice, 804) X(StreamCaptureMerge, 902) X(StreamCaptureUnmatched, 903) \
    X(StreamCaptureIsolation, 905) X(StreamCaptureImplicit, 906) X(CapturedEvent, 907) \
    X(StreamCaptureWrongThread, 908) X(Timeout, 909) X(ExternalDevice, 911) \
    X(InvalidClusterSize, 912) X(ApiFailureBase, 10000)
// clang-format on

#define WEIR_ERROR_ROW(name, number, text) WEIR_BOTH(name, number),
#define WEIR_OTHER_ERROR_ROW(name, number) WEIR_BOTH(Error##name, number),
typedef enum cudaError {
    // clang-format off
    WEIR_RUNTIME_ERRORS(WEIR_ERROR_ROW)
    WEIR_RUNTIME_OTHER_ERRORS(WEIR_OTHER_ERROR_ROW)
    hipErrorOutOfMemory = cudaErrorMemoryAllocation,
    hipErrorNotInitialized = cudaErrorInitializationError,
    hipErrorDeinitialized = cudaErrorCudartUnloading,
    hipErrorInvalidImage = cudaErrorInvalidKernelImage,
    hipErrorInvalidContext = cudaErrorDeviceUninitialized,
    hipErrorMapFailed = cudaErrorMapBufferObjectFailed,
    hipErrorUnmapFailed = cudaErrorUnmapBufferObjectFailed,
    hipErrorNoBinaryForGpu = cudaErrorNoKernelImageForDevice,
    hipErrorECCNotCorrectable = cudaErrorECCUncorrectable,
    hipErrorContextAlreadyInUse = cudaErrorDeviceAlreadyInUse,
    hipErrorInvalidKernelFile = cudaErrorInvalidPtx,
    hipErrorInvalidHandle = cudaErrorInvalidResourceHandle,
    hipErrorNotFound = cudaErrorSymbolNotFound,
    hipErrorLaunchTimeOut = cudaErrorLaunchTimeout
    // clang-format on
} cudaError_t;

#endif
