3 |a x:2 colour:red |b y
1 2 'tag |a x:-1 |b z:0.5
4.5 |a:2 x | w
