"! The addresses that the server has yet to hear of, and the job that sends them as they are now.
"! This code has not run on an SAP system. Check its names against your release.
CLASS zcl_matcher_queue DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    TYPES:
      BEGIN OF ty_key,
        addrnumber TYPE ad_addrnum,
        persnumber TYPE ad_persnum,
        addr_type  TYPE c LENGTH 1,
      END OF ty_key.
    TYPES ty_keys TYPE STANDARD TABLE OF ty_key WITH EMPTY KEY.

    CLASS-METHODS add IMPORTING keys TYPE ty_keys.
    "! For the first load.
    CLASS-METHODS add_all.
    "! Stops at the first failure, and leaves the rest in the queue.
    CLASS-METHODS send RETURNING VALUE(failure) TYPE string.

  PRIVATE SECTION.
    TYPES ty_entries TYPE STANDARD TABLE OF zmatcher_queue WITH EMPTY KEY.

    CONSTANTS package_size TYPE i VALUE 1000.
    " The update task may write an address after its key was queued. So a young entry is sent again next time.
    CONSTANTS settling_seconds TYPE i VALUE 300.

    CLASS-METHODS send_package
      IMPORTING entries        TYPE ty_entries
      RETURNING VALUE(failure) TYPE string.
    "! Initial if the address is gone, or belongs to no partner.
    CLASS-METHODS read
      IMPORTING key           TYPE ty_key
      RETURNING VALUE(record) TYPE zcl_matcher_client=>ty_record.
    CLASS-METHODS failure_of
      IMPORTING reply          TYPE zcl_matcher_client=>ty_reply
      RETURNING VALUE(failure) TYPE string.
ENDCLASS.

CLASS zcl_matcher_queue IMPLEMENTATION.
  METHOD add.
    DATA entries TYPE ty_entries.
    DATA now TYPE timestampl.

    GET TIME STAMP FIELD now.
    entries = VALUE #( FOR key IN keys ( queued_at  = now
                                         addrnumber = key-addrnumber
                                         persnumber = key-persnumber
                                         addr_type  = key-addr_type ) ).
    MODIFY zmatcher_queue FROM TABLE @entries.
  ENDMETHOD.

  METHOD add_all.
    DATA keys TYPE ty_keys.

    SELECT DISTINCT addrnumber, '1' AS addr_type FROM adrv
      WHERE appl_table IN ( 'LFA1', 'KNA1', 'BUT000' )
      INTO CORRESPONDING FIELDS OF TABLE @keys.
    SELECT DISTINCT addrnumber, persnumber, CASE comp_pers WHEN 'C' THEN '3' ELSE '2' END AS addr_type FROM adcp
      APPENDING CORRESPONDING FIELDS OF TABLE @keys.
    add( keys ).
  ENDMETHOD.

  METHOD send.
    DATA entries TYPE ty_entries.
    DATA package TYPE ty_entries.
    DATA now TYPE timestampl.

    GET TIME STAMP FIELD now.
    DATA(settled) = cl_abap_tstmp=>subtractsecs( tstmp = now secs = settling_seconds ).
    SELECT * FROM zmatcher_queue ORDER BY PRIMARY KEY INTO TABLE @entries.
    LOOP AT entries INTO DATA(entry).
      DATA(is_last) = xsdbool( sy-tabix = lines( entries ) ).
      APPEND entry TO package.
      IF lines( package ) < package_size AND is_last = abap_false.
        CONTINUE.
      ENDIF.
      failure = send_package( package ).
      IF failure IS NOT INITIAL.
        RETURN.
      ENDIF.
      DELETE package WHERE queued_at > settled.
      DELETE zmatcher_queue FROM TABLE @package.
      COMMIT WORK.
      CLEAR package.
    ENDLOOP.
  ENDMETHOD.

  METHOD send_package.
    DATA keys TYPE ty_keys.
    DATA: BEGIN OF upsert,
            mandt   TYPE mandt,
            records TYPE zcl_matcher_client=>ty_records,
          END OF upsert.
    DATA: BEGIN OF deletion,
            mandt      TYPE mandt,
            addrnumber TYPE ad_addrnum,
            persnumber TYPE ad_persnum,
          END OF deletion.

    keys = CORRESPONDING #( entries ).
    " A contact's record has the company's address, and so changes with it.
    LOOP AT entries INTO DATA(entry) WHERE addr_type = '1'.
      SELECT addrnumber, persnumber, '3' AS addr_type FROM adcp
        WHERE addrnumber = @entry-addrnumber AND comp_pers = 'C'
        APPENDING CORRESPONDING FIELDS OF TABLE @keys.
    ENDLOOP.
    " A package may not hold a key twice.
    SORT keys BY addrnumber persnumber.
    DELETE ADJACENT DUPLICATES FROM keys COMPARING addrnumber persnumber.

    upsert-mandt = sy-mandt.
    LOOP AT keys INTO DATA(key).
      DATA(is_last) = xsdbool( sy-tabix = lines( keys ) ).
      DATA(record) = read( key ).
      IF record IS INITIAL.
        deletion = VALUE #( mandt = sy-mandt addrnumber = key-addrnumber persnumber = key-persnumber ).
        failure = failure_of( zcl_matcher_client=>post( op = `delete` request = deletion ) ).
      ELSE.
        APPEND record TO upsert-records.
      ENDIF.
      IF failure IS INITIAL AND upsert-records IS NOT INITIAL
          AND ( is_last = abap_true OR lines( upsert-records ) = package_size ).
        " With its blanks, so that every flag is a column that a filter may name.
        failure = failure_of( zcl_matcher_client=>post( op = `upsert` request = upsert keep_blanks = abap_true ) ).
        CLEAR upsert-records.
      ENDIF.
      IF failure IS NOT INITIAL.
        RETURN.
      ENDIF.
    ENDLOOP.
  ENDMETHOD.

  METHOD read.
    DATA users TYPE STANDARD TABLE OF adrv-appl_table WITH EMPTY KEY.

    SELECT SINGLE * FROM adrc WHERE addrnumber = @key-addrnumber AND nation = @space INTO @DATA(address).
    IF sy-subrc <> 0.
      RETURN.
    ENDIF.
    SELECT appl_table FROM adrv WHERE addrnumber = @key-addrnumber INTO TABLE @users.
    IF key-addr_type <> '1'.
      SELECT SINGLE adrp~name_first, adrp~name_last, adcp~tel_number
        FROM adcp INNER JOIN adrp ON adrp~persnumber = adcp~persnumber AND adrp~nation = adcp~nation
        WHERE adcp~addrnumber = @key-addrnumber AND adcp~persnumber = @key-persnumber AND adcp~nation = @space
        INTO @DATA(person).
      IF sy-subrc <> 0.
        RETURN.
      ENDIF.
      SELECT appl_table FROM adrvp WHERE addrnumber = @key-addrnumber AND persnumber = @key-persnumber
        APPENDING TABLE @users.
    ENDIF.

    MOVE-CORRESPONDING address TO record.
    MOVE-CORRESPONDING key TO record.
    IF key-addr_type <> '1'.
      MOVE-CORRESPONDING person TO record.
    ENDIF.
    SELECT SINGLE smtp_addr FROM adr6
      WHERE addrnumber = @key-addrnumber AND persnumber = @key-persnumber AND flgdefault = @abap_true
      INTO @DATA(mail).
    record-smtp_addr = mail.
    record-in_lfa1 = xsdbool( line_exists( users[ table_line = 'LFA1' ] ) ).
    record-in_kna1 = xsdbool( line_exists( users[ table_line = 'KNA1' ] ) ).
    record-in_but000 = xsdbool( line_exists( users[ table_line = 'BUT000' ] ) ).
    IF record-in_lfa1 IS INITIAL AND record-in_kna1 IS INITIAL AND record-in_but000 IS INITIAL.
      CLEAR record.
    ENDIF.
  ENDMETHOD.

  METHOD failure_of.
    IF reply-status IS INITIAL.
      failure = `The matcher did not answer`.
    ELSEIF reply-status <> `ok`.
      failure = |{ reply-error-code }: { reply-error-message }|.
    ENDIF.
  ENDMETHOD.
ENDCLASS.
