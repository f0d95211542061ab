! weir from Fortran: transposes a matrix on the device, and fetches one row of the result.
!
!     gfortran $(pkg-config --variable=includedir weir)/weir.f90 transpose.f90 \
!         $(pkg-config --libs weir) -o transpose
program transpose_matrix
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use weir
    implicit none

    character, parameter :: nl = new_line('a')
    character(*), parameter :: source = &
        'extern "C" __global__ void transpose(REAL *b, const REAL *a, int m, int n) {'//nl// &
        '    const int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y;'//nl// &
        '    if (i < m) b[j + i * n] = a[i + j * m];'//nl// &
        '}'//nl
    integer, parameter :: rows = 300, columns = 20, threads = 128, chosen = 7

    real(c_double), target :: a(rows, columns), b(columns, rows), row(rows)
    real(c_double), pointer :: b_view(:, :)
    integer(c_int), target :: m = rows, n = columns
    type(c_ptr), target :: a_device, b_device
    type(weir_stream) :: stream
    type(weir_module) :: module
    type(weir_kernel) :: kernel
    integer(c_size_t) :: element
    integer :: i, wrong

    a = reshape([(real(i, c_double), i=1, size(a))], shape(a))
    element = c_sizeof(a(1, 1))

    call check(weir_module_compile(0, source, 'transpose.cu', ['-DREAL=double'], module))
    call check(weir_module_kernel(module, 'transpose', kernel))
    call check(weir_stream_create(0, WEIR_STREAM_NONBLOCKING, stream))

    call check(weir_upload_async(c_loc(a), c_sizeof(a), stream, a_device))
    call check(weir_malloc_async(WEIR_MEMORY_DEVICE, c_sizeof(b), stream, b_device))
    call check(weir_launch(kernel, weir_dim3(ceiling(real(rows)/threads), columns), &
                           weir_dim3(threads), 0_c_size_t, &
                           [c_loc(b_device), c_loc(a_device), c_loc(m), c_loc(n)], stream))

    ! These destinations are pageable, so both calls wait for the stream.
    call check(weir_memcpy_async(c_loc(b), b_device, c_sizeof(b), stream))
    ! A Fortran pointer over device memory must not be read, but it can work out addresses.
    call c_f_pointer(b_device, b_view, shape(b))
    call check(weir_memcpy2d_async(c_loc(row), element, c_loc(b_view(chosen, 1)), &
                                   columns*element, element, size(row, kind=c_size_t), stream))

    wrong = count(nint(b) /= nint(transpose(a))) + count(nint(row) /= nint(a(:, chosen)))
    print '(a, i0, a, i0, 3a, i0, a)', 'transposed ', rows, ' by ', columns, ' on ', &
        weir_backend_name(), ': ', wrong, ' wrong values'
    call check(weir_shutdown())
    if (wrong /= 0) error stop 1

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status

        if (status == WEIR_OK) return
        write (error_unit, '(2a)') 'transpose: ', weir_error_message()
        error stop 1
    end subroutine check

end program transpose_matrix
