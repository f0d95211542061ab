! Passes each kind of argument through weir.f90, and checks what arrives on the other side.
module binding_callbacks
    use, intrinsic :: iso_c_binding
    use weir
    implicit none

    interface
        integer(c_int) function pthread_create(thread, attributes, body, data) bind(c)
            import
            integer(c_intptr_t), intent(out) :: thread
            type(c_ptr), value :: attributes, data
            type(c_funptr), value :: body
        end function pthread_create

        integer(c_int) function pthread_join(thread, outcome) bind(c)
            import
            integer(c_intptr_t), value :: thread
            type(c_ptr), value :: outcome
        end function pthread_join
    end interface
contains
    ! Passes texts whose length depends on the number at data, which it replaces by how many came
    ! out wrong.
    recursive function pass_texts(data) result(nothing) bind(c)
        type(c_ptr), value :: data
        type(c_ptr) :: nothing
        integer(c_int), parameter :: statuses(2) = [WEIR_OK, WEIR_ERR_OVERLAP]
        character(*), parameter :: names(2) = [character(16) :: 'WEIR_OK', 'WEIR_ERR_OVERLAP']
        character(400) :: path, message
        integer(c_int), pointer :: number
        type(weir_module) :: module
        integer :: own, round

        call c_f_pointer(data, number)
        own = number
        number = 0
        path = '/missing/'//repeat('x', 20*own)//'.img'
        do round = 0, 299999
            if (mod(round, 10) == 0) then
                if (weir_module_load_file(0, path, module) == WEIR_OK) number = number + 1
                message = weir_error_message()
                if (index(message, trim(path)) == 0) number = number + 1
            end if
            if (weir_error_message() /= message) number = number + 1
            if (weir_status_name(statuses(mod(own, 2) + 1)) /= names(mod(own, 2) + 1)) &
                number = number + 1
        end do
        nothing = c_null_ptr
    end function pass_texts

    subroutine increment(data) bind(c)
        type(c_ptr), value :: data
        integer(c_int), pointer :: counter

        call c_f_pointer(data, counter)
        counter = counter + 1
    end subroutine increment
end module binding_callbacks

program binding
    use, intrinsic :: iso_c_binding
    use weir
    use binding_callbacks
    implicit none

    integer :: failures = 0

    call strings_come_back()
    call threads_keep_their_strings()
    call refusal_keeps_outputs()
    call streams_and_callbacks()
    call structs_match()
    call shares_are_bytes()
    call options_reach_the_compiler()
    call ok(weir_shutdown())
    if (failures > 0) error stop 1

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what

        if (holds) return
        print '(2a)', 'not true: ', what
        failures = failures + 1
    end subroutine expect

    subroutine ok(status)
        integer(c_int), intent(in) :: status

        if (status == WEIR_OK) return
        print '(a)', weir_error_message()
        error stop 1
    end subroutine ok

    subroutine strings_come_back()
        character(:), allocatable :: text
        character(32) :: version

        write (version, '(i0, ".", i0, ".", i0)') WEIR_VERSION_MAJOR, WEIR_VERSION_MINOR, &
            WEIR_VERSION_PATCH
        call expect(weir_version() == version, 'the version is that of the headers')
        text = weir_status_name(WEIR_ERR_OVERLAP)
        call expect(text == 'WEIR_ERR_OVERLAP' .and. len(text) == 16, 'a status has its name')
        call ok(weir_device_get_text(0, WEIR_DEVICE_NAME, text))
        call expect(len(text) > 0 .and. text /= 'WEIR_ERR_OVERLAP', 'the device has a name')
        call expect(len(weir_version()) == len_trim(version), 'a result is not padded')
        call expect(index(' cuda hip host ', ' '//weir_backend_name()//' ') > 0, 'a backend runs')
    end subroutine strings_come_back

    subroutine threads_keep_their_strings()
        integer(c_int), target, volatile :: numbers(4)
        integer(c_intptr_t) :: threads(size(numbers))
        integer :: i

        do i = 1, size(threads)
            numbers(i) = i
            if (pthread_create(threads(i), c_null_ptr, c_funloc(pass_texts), &
                               c_loc(numbers(i))) /= 0) error stop 1
        end do
        do i = 1, size(threads)
            if (pthread_join(threads(i), c_null_ptr) /= 0) error stop 1
        end do
        call expect(all(numbers == 0), 'each thread passes and gets its own strings')
    end subroutine threads_keep_their_strings

    subroutine refusal_keeps_outputs()
        character(:), allocatable :: text
        logical :: done

        text = 'as before'
        done = .true.
        call expect(weir_device_get_text(9999, WEIR_DEVICE_NAME, text) == WEIR_ERR_INVALID_DEVICE, &
                    'device 9999 is refused')
        call expect(index(weir_error_message(), '9999') > 0, 'the message names the device')
        call expect(weir_event_query(weir_event(), done) /= WEIR_OK, 'a null event is refused')
        call expect(index(weir_error_message(), 'weir_event_query') == 1, 'the message follows')
        call expect(text == 'as before' .and. done, 'the outputs are unchanged')
    end subroutine refusal_keeps_outputs

    subroutine streams_and_callbacks()
        integer(c_int), target, volatile :: counter
        type(weir_stream) :: stream
        logical :: owned

        counter = 0
        owned = .false.
        call ok(weir_stream_create(0, ior(WEIR_STREAM_NONBLOCKING, WEIR_STREAM_EXCLUSIVE), stream))
        call ok(weir_stream_callback(stream, increment, c_loc(counter)))
        call ok(weir_stream_defer(stream, increment, c_loc(counter)))
        call ok(weir_stream_sync(stream))
        call expect(counter == 2, 'the callback and the deferred function ran')
        call ok(weir_stream_owned(stream, owned))
        call expect(owned, 'a new stream is owned')
        call ok(weir_stream_release(stream))
        call ok(weir_stream_owned(stream, owned))
        call expect(.not. owned, 'a released stream is not')
        call ok(weir_stream_destroy(stream))
    end subroutine streams_and_callbacks

    subroutine structs_match()
        integer(c_int), target :: cube(4, 3, 2), face(3, 2), ends(2)
        type(weir_pointer_info) :: info
        type(c_ptr) :: device
        integer :: i

        cube = reshape([(i, i=1, size(cube))], shape(cube))
        ! An optimiser that believes the copies cannot write these would fold the test to false.
        face = 0
        ends = 0
        call ok(weir_malloc(0, WEIR_MEMORY_DEVICE, c_sizeof(face), device))
        call ok(weir_pointer_query(device, info))
        call expect(info%kind == WEIR_MEMORY_DEVICE .and. info%device == 0 .and. &
                    info%size == c_sizeof(face) .and. c_associated(info%base, device), &
                    'the pointer is described')

        call ok(weir_memcpy3d(weir_copy3d(dst=device, dst_pitch=4, dst_slice=12, &
                                          src=c_loc(cube(2, 1, 1)), src_pitch=16, src_slice=48, &
                                          width=4, height=3, depth=2)))
        call ok(weir_memcpy_batch_async([weir_copy(c_loc(face), device, c_sizeof(face)), &
                                         weir_copy(c_loc(ends), device, c_sizeof(ends))], &
                                        2_c_size_t))
        call expect(all(face == cube(2, :, :)) .and. all(ends == [2, 6]), 'the face was copied')
        call ok(weir_free(device))
    end subroutine structs_match

    subroutine shares_are_bytes()
        type(weir_share) :: share
        type(c_ptr) :: device, imported

        call ok(weir_malloc(0, WEIR_MEMORY_DEVICE, 64_c_size_t, device))
        call ok(weir_memory_export(device, 64_c_size_t, share))
        call expect(c_sizeof(share) == 256, 'a share has 256 bytes')
        call ok(weir_memory_import(0, share, imported))
        call expect(c_associated(imported, device), 'the exporter imports its own address')
        call ok(weir_memory_close(imported))
        share%bytes(256) = not(share%bytes(256))
        call expect(weir_memory_import(0, share, imported) == WEIR_ERR_INVALID_VALUE, &
                    'the last byte of a share reaches weir')
        call ok(weir_free(device))
    end subroutine shares_are_bytes

    subroutine options_reach_the_compiler()
        character(*), parameter :: source = &
            'extern "C" __global__ void probe(int *out) '// &
            '{ *out = TENS * 10 + UNITS + 100 * gridDim.y + 1000 * blockDim.z; }'
        character(16), parameter :: padded_name = 'probe'
        integer(c_int), target :: seen
        type(c_ptr), target :: out
        type(weir_module) :: module
        type(weir_kernel) :: kernel

        call expect(weir_module_compile(0, source, 'probe.cu', module=module) == WEIR_ERR_COMPILE, &
                    'the source needs its options')
        call expect(index(weir_error_message(), 'TENS') > 0, 'the log says why')
        call ok(weir_module_compile(0, source, 'probe.cu', &
                                    [character(12) :: '-DTENS=4', '-DUNITS=2'], module))
        call ok(weir_module_kernel(module, padded_name, kernel))
        call ok(weir_malloc_async(WEIR_MEMORY_DEVICE, c_sizeof(seen), ptr=out))
        call ok(weir_launch(kernel, weir_dim3(1), weir_dim3(1), 0_c_size_t, [c_loc(out)]))
        call ok(weir_memcpy(c_loc(seen), out, c_sizeof(seen)))
        call expect(seen == 1142, 'the kernel saw its options and shape')
    end subroutine options_reach_the_compiler

end program binding
