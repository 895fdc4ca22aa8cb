"""The Ouro link: USB serial, a dongle and ESP-NOW, to an SO-101 or to a stock Ouro robot."""
