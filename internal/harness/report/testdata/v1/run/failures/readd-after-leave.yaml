name: readd-after-leave
