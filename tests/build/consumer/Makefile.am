bin_PROGRAMS = histogram
histogram_CPPFLAGS = $(WEIR_CFLAGS)
histogram_LDADD = $(WEIR_LIBS) -lm
