image: example.com/site:1
greeting: hello
port: 8080
