app: main.c
	$(CC) main.c -o $@ $$(pkg-config --cflags --libs nnpool)

app_static: main.c
	$(CC) main.c -o $@ -l:libnnpool.a -Wl,--as-needed $$(pkg-config --cflags --libs --static nnpool)
