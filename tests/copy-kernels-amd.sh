#!/bin/bash
# The built-in kernels compile to machine code for both of AMD's wavefront sizes, with no GPU.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export WEIR_CACHE_DIR=off

# The same text that the library gives hipRTC.
cat "$WEIR_SRCDIR"/src/common/copy/{kernel_args.h,kernels.cu} >"$work/builtin.cu"
for arch in gfx90a gfx1030; do
    "$WEIR_BUILDDIR/tools/weir-cc" --backend=hip --arch=$arch "$work/builtin.cu" -o "$work/image"
    for text in "amdgcn-amd-amdhsa--$arch" wr_copy_{box,table,list,spans}.kd wr_fill_{box,elements}.kd; do
        if ! grep -qaF "$text" "$work/image"; then
            echo "the image for $arch lacks $text"
            exit 1
        fi
    done
done
