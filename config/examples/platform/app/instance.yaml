apiVersion: example.com/v1alpha1
kind: App
metadata:
  name: storefront
  namespace: shop
spec:
  image: registry.example.com/storefront:1.4.2
  host: shop.example.com
  database:
    sizeGiB: 20
