# The extension alone, in the layout of CloudNativePG's image volume extensions. Build it with `make extension-image`.
FROM scratch
COPY LICENSE /licenses/wallet_ext/
COPY wallet_ext.so /lib/
COPY extension/ /share/extension/
