"""One file for each library, which teaches us its types. `registry` lists them."""
