! host_code load racy|mended: a Fortran program's own accesses, with no annotation.
program host_code
    use, intrinsic :: iso_c_binding
    use weir
    implicit none
    integer(c_size_t), parameter :: bytes = 400
    integer(c_int), pointer :: numbers(:)
    type(c_ptr) :: pinned
    character(8) :: form

    call get_command_argument(2, form)
    if (weir_malloc(0, WEIR_MEMORY_PINNED, bytes, pinned) /= WEIR_OK) error stop 2
    call c_f_pointer(pinned, numbers, [100])
    if (weir_memset_async(pinned, 0, bytes) /= WEIR_OK) error stop 2
    if (form == 'mended') then
        if (weir_stream_sync() /= WEIR_OK) error stop 2
    end if
    print '(a, i0)', 'the largest is ', maxval(numbers)
end program host_code
