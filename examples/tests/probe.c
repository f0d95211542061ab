/* Prints the backend in use, or why there is none: no device (status 77) or a broken driver (1). */
#include <stdio.h>

#include <weir.h>

int main(void)
{
    int count = 0;
    int current = 0;

    const weir_status status = weir_device_count(&count);
    if (status == WEIR_OK && count > 0) {
        puts(weir_backend_name());
        return 0;
    }
    if (status == WEIR_OK)
        (void)weir_device_get(&current); /* fails, and says what is missing */
    puts(weir_error_message());
    return status == WEIR_OK ? 77 : 1;
}
